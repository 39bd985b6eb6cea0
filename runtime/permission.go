package runtime

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Permission is a set of things that a script may do.
type Permission uint

// The single permissions.
const (
	// Cluster allows reading and writing the cluster.
	Cluster Permission = 1 << iota
	// Serve allows listening on health and webhook ports.
	Serve
	// OwnFiles allows reading files under the script's folder.
	OwnFiles
	// Env allows reading the environment and facts about the process.
	Env
	// Files allows reading any file.
	Files
	// Net allows outbound HTTP.
	Net
)

const (
	// DefaultPermissions is what a controller needs, and no more.
	DefaultPermissions = Cluster | Serve | OwnFiles
	// AllPermissions allows everything.
	AllPermissions = DefaultPermissions | Env | Files | Net
)

var profiles = map[string]Permission{
	"deny-all":    0,
	"strict":      OwnFiles,
	"allow-fs":    OwnFiles | Files | Env,
	"allow-net":   OwnFiles | Files | Env | Net,
	"allow-local": AllPermissions,
	"allow-all":   AllPermissions,
}

// ProfileNames returns the names that [Profile] knows.
func ProfileNames() []string { return slices.Sorted(maps.Keys(profiles)) }

// Profile returns the permissions of a named profile.
func Profile(name string) (Permission, error) {
	p, ok := profiles[name]
	if !ok {
		return 0, fmt.Errorf("unknown permission profile %q; want one of %s", name, strings.Join(ProfileNames(), ", "))
	}
	return p, nil
}

var grants = []struct {
	permission   Permission
	action, flag string
}{
	{Cluster, "using the cluster", "--allow-local"},
	{Serve, "listening on a port", "--allow-local"},
	{OwnFiles, "reading files", "--allow-fs"},
	{Env, "reading the environment", "--allow-env"},
	{Files, "reading files outside the script's folder", "--allow-fs"},
	{Net, "outbound HTTP", "--allow-net"},
}

// Flag returns the flag that grants a single permission.
func (p Permission) Flag() string {
	for _, grant := range grants {
		if p&grant.permission != 0 {
			return grant.flag
		}
	}
	return ""
}

func (p Permission) require(needed Permission) error {
	for _, grant := range grants {
		if needed&^p&grant.permission != 0 {
			return deniedError(grant.action + " needs " + grant.flag)
		}
	}
	return nil
}

// Denied returns the error of a refusal whose reason names the flag to pass.
func Denied(reason string) error { return deniedError(reason) }

type deniedError string

func (e deniedError) Error() string  { return "permission denied: " + string(e) }
func (e deniedError) Reason() string { return "PermissionDenied" }
