# An image that holds kite and nothing else but CA roots. See docs/deploying.md.
#
#   make dist image
FROM scratch
ARG TARGETARCH=amd64
COPY dist/linux_${TARGETARCH}/kite /kite
COPY dist/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["/kite"]
