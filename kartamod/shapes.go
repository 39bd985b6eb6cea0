package kartamod

import (
	"kite/internal/karta/live"
	"kite/runtime"
)

// usageClass tells w.live.gaps from w.gaps, which needs more rights.
var usageClass = &runtime.Class{Name: "Usage", Zero: usageRecord(live.Usage{})}

func oneOf(class *runtime.Class) runtime.Shape {
	return runtime.Shape{Form: runtime.InstanceOf, Class: class}
}

func severalOf(item runtime.Shape) runtime.Shape {
	return runtime.Shape{Form: runtime.ListOf, Item: &item}
}

// This tells kite validate the fields of the module's values. The classes hold
// each other, so their declarations cannot.
func init() {
	template := runtime.Shape{Form: runtime.Like, Kind: "podtemplates", Path: []string{"template"}}
	aComponent := oneOf(componentClass)

	definitionClass.Zero = definition{}
	workloadClass.Zero = new(workload)
	workloadClass.Holds = map[string]runtime.Shape{
		"components": severalOf(aComponent), "templates": severalOf(template),
		"live": oneOf(usageClass),
	}
	componentClass.Zero = component{}
	componentClass.Holds = map[string]runtime.Shape{
		"parent": aComponent, "children": severalOf(aComponent), "instances": severalOf(oneOf(instanceClass)),
	}
	instanceClass.Zero = instance{}
	instanceClass.Holds = map[string]runtime.Shape{"template": template}
}
