// Package standin is the cluster of a script's unit test. It keeps objects in memory, answers
// a client's reads from them, and carries out and lists its writes.
//
// It does the part of the API server's work that a handler can tell from one call to the next:
// selectors, patches, the status subresource, versions, finalizers, the fields and types of a
// kind, and a CRD's defaults and rules other than CEL. It has no admission, no defaults of built-in kinds, no owners of
// fields, no conversion and no controllers.
//
// kite's own tests use it only to test it, and compare it with the real server.
package standin
