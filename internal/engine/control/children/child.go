package children

// A Child is a desired object and its life cycle.
type Child struct {
	JSON   string
	Update UpdatePolicy
	// Held holds back the child's creation.
	Held bool
	// Keep lets it outlive pruning and its parent.
	Keep bool
	// Ignore lists the fields that are set at its creation only.
	Ignore []FieldPath
	// Ready, if set, stands for its health.
	Ready   *bool
	Cluster Cluster
}

// An UpdatePolicy says what to do with a child that exists and differs.
type UpdatePolicy string

// The policies. The zero value is UpdateApply.
const (
	UpdateApply    UpdatePolicy = "apply"
	UpdateNever    UpdatePolicy = "never"
	UpdateRecreate UpdatePolicy = "recreate"
	// UpdateOnce is UpdateNever, and the child is not made again when it is gone.
	UpdateOnce UpdatePolicy = "once"
)

func (p UpdatePolicy) updates() bool { return p != UpdateNever && p != UpdateOnce }
