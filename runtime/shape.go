package runtime

// A Shape tells the analysis of a script about a value that a builtin returns, or
// passes to a function. The zero Shape is any value at all.
type Shape struct {
	Form Form
	// The forms say which of these they read.
	Param  string
	Kind   string
	Path   []string
	Item   *Shape
	Fields map[string]Shape
	Class  *Class
	// Trimmed, for a Subject, says that it may hold only the fields that the analysis has found the script to read.
	Trimmed bool
	// Or, if set, is what some calls give instead.
	Or *Shape
}

// A Form is the sort of a [Shape].
type Form int

// The general forms.
const (
	// AnyValue can be anything, even an object of any kind.
	AnyValue Form = iota
	// NoValue is the result of a call that never returns.
	NoValue
	// PlainValue is no Kubernetes object, and holds none. It is of Class, if that is set.
	PlainValue
	// PlainText is a string.
	PlainText
	// SameAs is the argument Param.
	SameAs
	// ListOf is a list of Item.
	ListOf
	// DictOf is a dict with just the Fields.
	DictOf
	// RecordOf has just the Fields, as attributes.
	RecordOf
	// InstanceOf has the Fields among others, and the methods of Class if that is set.
	InstanceOf
	// OutcomeOf is what the function in Param returns for no arguments. A Result also stands for its value.
	OutcomeOf
	// CopiedDict is a dict with the entries of the first argument.
	CopiedDict
	// KeywordRecord has the call's keywords as attributes.
	KeywordRecord
	// Total is the sum of the first argument's items and the second argument.
	Total
	// TemplateOf is a template with the text in Param, or in the file that Param names.
	TemplateOf
	// Rendered is text made from the template in Param, or from the receiver.
	Rendered
	// Decoded is a document of the YAML text in Param.
	Decoded
	// PlainBytes is bytes.
	PlainBytes
	// TextOf is the argument Param, written as YAML.
	TextOf
	// AtPath is what the first argument has at the path in the second, or else the third.
	AtPath
)

// The forms that have to do with a cluster.
const (
	// Subject is an object that the builtin's Uses are about, or None.
	Subject Form = iota + 100
	// Stored is the manifests in Param, which the builtin has stored: one for one, a list for several.
	Stored
	// Children is a list of Subject or, if Param gives no kind, of all that the handler returns as children.
	Children
	// Constructed is a new object of Kind, as group/version/Kind, with the metadata that the arguments give.
	Constructed
	// DefaultNamespace is the namespace of the calls that name none.
	DefaultNamespace
	// Connection is a client with the methods of Class, made from the arguments of k8s.config.
	Connection
	// Within is what the object in Param has at Path, or None. The step "" leads to the items of a list.
	Within
	// Converted is the object in Param at another version, which may have other fields.
	Converted
	// Like is much like what an object of Kind has at Path, and may have more fields. Edits to it count as sent.
	Like
)

// Plain is the most common shape.
var Plain = Shape{Form: PlainValue}
