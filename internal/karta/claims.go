package karta

import (
	"context"
	"fmt"
	"strings"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// addClaim counts one entry of a pod's spec.resourceClaims.
func (c *deviceCounter) addClaim(ctx context.Context, namespace string, pod, entry jsontree.Value, pods int64) {
	if name := jsontree.Text(entry, "resourceClaimName"); name != "" {
		if claim := c.require(ctx, ClaimKind, namespace, name); claim != nil {
			c.addShared(namespace+"/"+name, c.claimed(fmt.Sprintf("ResourceClaim %q", name), claim))
		}
		return
	}
	// A definition's pod expression writes out a claim whose template the operator makes.
	if jsontree.Get(entry, "spec") != nil {
		c.addExclusive(c.claimed(fmt.Sprintf("the claim %q", jsontree.Text(entry, "name")), entry), pods)
		return
	}
	name := jsontree.Text(entry, "resourceClaimTemplateName")
	if name == "" {
		c.addGap("the claim %q names neither a ResourceClaim nor a template", jsontree.Text(entry, "name"))
		return
	}
	source := fmt.Sprintf("ResourceClaimTemplate %q", name)
	status := entryNamed(jsontree.Get(pod, "status", "resourceClaimStatuses"), jsontree.Text(entry, "name"))
	if made := jsontree.Text(status, "resourceClaimName"); made != "" {
		// If the pod's own claim cannot be read, its template is the next best.
		if claim, _ := c.lookups.get(ctx, ClaimKind.Kind, namespace, made); claim != nil {
			c.addShared(namespace+"/"+made, c.claimed(source, claim))
			return
		}
	}
	if template := c.require(ctx, ClaimTemplateKind, namespace, name); template != nil {
		c.addExclusive(c.claimed(source, jsontree.Get(template, "spec")), pods)
	}
}

// require returns the object, or nil after noting a gap.
func (c *deviceCounter) require(ctx context.Context, kind ReferencedKind, namespace, name string) jsontree.Value {
	object, err := c.lookups.get(ctx, kind.Kind, namespace, name)
	if err != nil {
		c.addGap("%s %q could not be read, so its devices are not counted: %v", kind.Kind.Kind, name, err)
	} else if object == nil {
		c.addGap("%s %q was not found, so its devices are not counted", kind.Kind.Kind, name)
	}
	return object
}

// claimed returns the accelerators of a claim: those allocated, else those requested.
func (c *deviceCounter) claimed(source string, claim jsontree.Value) (counts []deviceCount) {
	requests, _ := jsontree.Get(claim, "spec", "devices", "requests").(jsontree.List)
	add := func(request jsontree.Value, driver string, count int64) {
		// Administrative access watches devices without taking them.
		if jsontree.Get(request, "adminAccess") == true {
			return
		}
		class := jsontree.Text(request, "deviceClassName")
		sort := c.names.sortOf(class)
		if sort == unknownDevice && driver != "" {
			sort = c.names.sortOf(driver)
		}
		if sort == unknownDevice {
			c.addGap("%s asks for the device class %q, which is not known as an accelerator", source, class)
		} else if sort != ignoredDevice {
			counts = append(counts, deviceCount{class, sort == gpuDevice, count})
		}
	}
	if results, allocated := jsontree.Get(claim, "status", "allocation", "devices", "results").(jsontree.List); allocated {
		for _, result := range results {
			name, alternative, _ := strings.Cut(jsontree.Text(result, "request"), "/")
			request := exactRequest(entryNamed(requests, name))
			if alternative != "" {
				request = entryNamed(jsontree.Get(request, "firstAvailable"), alternative)
			}
			add(request, jsontree.Text(result, "driver"), 1)
		}
		return counts
	}
	for _, entry := range requests {
		request := exactRequest(entry)
		if alternatives, _ := jsontree.Get(entry, "firstAvailable").(jsontree.List); len(alternatives) > 0 {
			request = alternatives[0]
			if len(alternatives) > 1 {
				c.addGap("%s takes the first available of several requests; the first is counted", source)
			}
		}
		count, isSet := jq.Integer(jsontree.Get(request, "count"))
		if !isSet {
			count = 1
		}
		before := len(counts)
		add(request, "", count)
		if len(counts) > before && jsontree.Text(request, "allocationMode") == "All" {
			c.addGap("%s asks for all devices of a node; one is counted", source)
		}
	}
	return counts
}

// exactRequest returns the part of a request that names its class. In v1beta1 that is the request itself.
func exactRequest(request jsontree.Value) jsontree.Value {
	if exactly := jsontree.Get(request, "exactly"); exactly != nil {
		return exactly
	}
	return request
}

func entryNamed(list jsontree.Value, name string) jsontree.Value {
	entries, _ := list.(jsontree.List)
	for _, entry := range entries {
		if jsontree.Text(entry, "name") == name {
			return entry
		}
	}
	return nil
}
