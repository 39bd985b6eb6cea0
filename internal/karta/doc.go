// Package karta inspects and changes any Kubernetes workload through a Karta
// definition: jq expressions that say where a kind keeps its pod templates,
// replica counts, status and suspend switch. It knows no workload kind and no
// cluster. Objects arrive and leave as JSON text.
//
// A Definition comes from Parse, ParseFile, the built-in Catalog, or a Registry
// that lays a cluster's definitions over the catalog. NewWorkload pairs one with
// an object, and the Workload then offers:
//
//   - reading: Status, Components, Templates, Totals, Devices, Gaps, Locate
//   - editing in memory: Apply, Suspend, Resume, SetReplicas, Scale
//   - the outcome: Object, Patch, Save
//
// SetOptions gives it a Resolver for the objects that it refers to. PodRequests
// and PodDevices count live Pods as Totals and Devices count a spec.
//
// Definitions and registries are safe for concurrent use; a Workload is not.
// Every method that runs jq takes a context and keeps to the limits of package jq.
package karta
