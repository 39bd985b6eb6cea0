package runtime

import "go.starlark.net/starlark"

// An Effect says what a call does, and so whether the analysis of a script, which
// derives its rights and its files, may run the builtin.
type Effect int

// Undeclared is the zero Effect. The analysis never runs such a builtin. It takes the
// result for unknown, and each function among the arguments for called.
const Undeclared Effect = 0

// The analysis runs builtins with these effects.
const (
	// Pure gives the same result for the same arguments, and changes nothing.
	// It may be run any number of times, even where only a handler calls it.
	Pure Effect = iota + 1
	// Local changes at most the run's own values and output. It is run only where the top level calls it.
	Local
	// Varies is Local with another result each time, such as the time of day.
	Varies
	// ReadsVariable is Pure. It gives the variable in its first parameter, or else its second.
	ReadsVariable
	// MakesPath is Pure, and its result names a file that may be read.
	MakesPath
	// ReadsFile is Pure but for reading or listing the path that is its receiver or first argument.
	ReadsFile
	// OpensFile is ReadsFile for a builtin that leaves the reading to its result's methods.
	OpensFile
)

// The analysis models builtins with these effects, and never runs them.
const (
	// Remote reaches the cluster, as its Uses say, or the network.
	Remote Effect = iota + 100
	// Sleeps waits.
	Sleeps
	// ReadsEnv gives the environment variable in its first parameter, or else its second.
	ReadsEnv
	// ChangesEnv sets an environment variable.
	ChangesEnv
	// DescribesHost gives text that depends on the machine.
	DescribesHost
	// CallsLater keeps the functions that it is given.
	CallsLater
	// GrantsRights takes the arguments of k8s.requires.
	GrantsRights
	// StartsController takes the arguments of k8s.control.
	StartsController
	// StartsWebhook takes the arguments of k8s.webhook.
	StartsWebhook
	// StopsService ends the service whose method it is.
	StopsService
	// StartsReceiver takes the arguments of k8s.receiver.
	StartsReceiver
	// StartsSchedule takes the arguments of k8s.schedule.
	StartsSchedule
	// MakesClient reaches nothing, and gives a value that has only the methods of its result's class.
	MakesClient
)

// Starts reports whether a call starts a service: a controller, a webhook, a receiver or a schedule.
func (e Effect) Starts() bool {
	return e == StartsController || e == StartsWebhook || e == StartsReceiver || e == StartsSchedule
}

// A Use is a set of API verbs on one resource. If the builtin has the parameters
// namespace and name, they say which objects.
type Use struct {
	Verbs []string
	// Param names the parameter that says which resource: a kind, an object or
	// manifests. Otherwise Resource does, as plural.group.
	Param, Resource string
	Subresource     string
	// PodSubresource, if set, replaces Subresource where the resource is pods.
	PodSubresource string

	// Manifests says that Param holds objects to send, so text in it is YAML and no kind.
	Manifests bool
	// OfReceiver says that Param is a field of the method's receiver.
	OfReceiver bool
	// NameParam replaces the parameter name.
	NameParam string
	// ListsByName says that list and watch select the one name, so that a right to that name suffices.
	ListsByName bool
	// OwnerParam names the parameter with an object that becomes the owner of the manifests.
	OwnerParam string
	// Scope says in which namespace the requests are. Some scopes go by the object in the parameter About.
	Scope Scope
	About string
	// Sends, if set, says which argument is written into the object.
	Sends *Body
	// When, if set, limits the use to some calls.
	When *Condition

	// Resources, if set, gives several resources as plural.group, and Resource describes them in words.
	// They are in the namespace of the object in Param, whose resource it is given, or "" if that is not known.
	Resources func(of string) []string
	// Incidental says that the objects are read on the way, and are no [Subject].
	Incidental bool
	// ForAttributes, if set, limits the use to scripts that read one of these attributes of the result.
	ForAttributes []string
}

// A Body is an argument with new content for a part of an object, in which None removes a key.
type Body struct {
	// Params are those that can hold it.
	Params []string
	// At is the path of the part, and empty for the whole object.
	At []string
}

// A Scope says in which namespace a request is.
type Scope int

// The scopes.
const (
	// InNamespace is the object's own namespace, else the call's.
	InNamespace Scope = iota
	// InAllNamespaces is the whole cluster.
	InAllNamespaces
	// AmongEvents is the call's namespace, else the one that holds the events about an object.
	AmongEvents
	// AmongChildren is where an object's children are. Only the object's own controller watches them.
	AmongChildren
)

// A Condition is a test of one argument.
type Condition struct {
	Param string
	// Holds gets the argument, its default, or None. It must be false for any container.
	Holds func(starlark.Value) bool
}

// Uses returns those uses of the builtin that apply to the call's arguments.
func (c *Call) Uses() (uses []Use) {
	for _, use := range c.Builtin.Uses {
		if use.When == nil || use.When.Holds(c.valueOrNone(use.When.Param)) {
			uses = append(uses, use)
		}
	}
	return uses
}

func (c *Call) valueOrNone(name string) starlark.Value {
	if value := c.Value(name); value != nil {
		return value
	}
	return starlark.None
}
