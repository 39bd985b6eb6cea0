apiVersion: v2
name: "CHART"
description: Runs the kite script CHART
type: application
# helm package --version sets another.
version: 0.1.0
