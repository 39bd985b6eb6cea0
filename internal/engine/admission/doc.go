// Package admission serves Kubernetes admission and conversion webhooks over TLS.
//
// [Servers] share ports among [Route] values. A route's [Handler] decides on a
// request; this package bounds its time, turns its failure into a denial and its
// edited object into a JSON patch, and follows changes of the certificate. A route
// with a [Converter] answers the API server's requests for other versions of objects.
package admission
