#!/bin/sh
# Starts a throwaway cluster, runs a controller, causes drift and shows it corrected.
# It needs kite on PATH, and leaves nothing behind.
set -eu
cd "$(dirname "$0")/max-replicas"

# A folder of its own keeps this cluster apart from one that `kite cluster up` left running.
KITE_CLUSTER_DIR=$(mktemp -d)
export KITE_CLUSTER_DIR
controller=
clean_up() {
	[ -z "$controller" ] || { kill "$controller" && wait "$controller"; } || true
	kite cluster down
	rm -rf "$KITE_CLUSTER_DIR"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

# await_corrections N waits until the controller has recorded N events.
await_corrections() {
	tries=0
	until [ "$(kubectl get events --field-selector reason=DriftCorrected -o name | wc -l)" -ge "$1" ]; do
		tries=$((tries + 1))
		[ "$tries" -lt 300 ] || { echo "the drift was not corrected" >&2; exit 1; }
		sleep 0.2
	done
}

access=$(kite cluster up)
eval "$access"

show cat max-replicas.star
printf '\n$ kite run max-replicas.star &\n'
kite run max-replicas.star &
controller=$!

show kubectl apply -f sample.yaml
await_corrections 1
show kubectl scale deployment web --replicas=7
await_corrections 2
show kubectl wait deployment web '--for=jsonpath={.status.readyReplicas}=3' --timeout=60s
show kubectl get deployment web
show kubectl get events --field-selector reason=DriftCorrected
echo
