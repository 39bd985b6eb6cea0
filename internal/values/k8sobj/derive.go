package k8sobj

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// podTemplate returns the pod template, if there is one, with the object's
// labels when it has none of its own.
func (d *draft) podTemplate() *node {
	template := d.root.find(d.maker.podPath...)
	if labels := d.root.find("metadata", "labels"); template != nil && labels != nil {
		template.ensure("metadata").fill("labels", labels.json())
	}
	return template
}

// appLabel returns the JSON of the app label in labels, or else of the object's name.
func (d *draft) appLabel(labels *node) (string, error) {
	if app := labels.find("app"); app != nil {
		return app.raw, nil
	}
	name := d.root.find("metadata", "name")
	if n := len(name.text()); n == 0 || n > content.LabelValueMaxLength {
		return "", fmt.Errorf("the app label needs a name of 1 to %d characters; give an app label or selector=", content.LabelValueMaxLength)
	}
	return name.raw, nil
}

// deriveWorkload selects pods by their app label alone: a selector is
// immutable, so it must not follow labels that are added later.
func deriveWorkload(d *draft) error {
	template := d.podTemplate()
	if template == nil {
		return nil
	}
	spec := d.root.find("spec")
	if spec.find("selector") == nil {
		app, err := d.appLabel(template.find("metadata", "labels"))
		if err != nil {
			return err
		}
		spec.ensure("selector", "matchLabels", "app").set(app)
	}
	for label := range spec.find("selector", "matchLabels").members {
		template.ensure("metadata", "labels").fill(label.key, label.raw)
	}
	return nil
}

func deriveJob(d *draft) error {
	// The server's default for backoffLimit differs under a limit per index.
	if spec := d.root.find("spec"); d.maker.kind() == "Job" && spec.find("backoffLimitPerIndex") == nil {
		d.root.ensure("spec").fill("backoffLimit", "6")
	}
	template := d.podTemplate()
	if template == nil {
		return nil
	}
	if d.call.String("restart_policy") == "Always" {
		return errors.New(`restart_policy: a Job takes "Never" or "OnFailure"`)
	}
	// Always can still come from pod_spec, whose default it is.
	if policy := template.ensure("spec", "restartPolicy"); policy.raw == "" || policy.text() == "Always" {
		policy.set(`"Never"`)
	}
	return nil
}

func deriveService(d *draft) error {
	spec := d.root.find("spec")
	switch selector := spec.find("selector"); {
	case selector == nil && spec.find("type").text() != "ExternalName":
		app, err := d.appLabel(d.root.find("metadata", "labels"))
		if err != nil {
			return err
		}
		spec.ensure("selector", "app").set(app)
	case selector.empty():
		spec.remove("selector")
	}
	return nil
}

func deriveClaim(d *draft) error {
	if request := d.root.find("spec", "devices", "requests", firstItem); request != nil {
		request.fill("name", `"device"`)
	}
	return nil
}
