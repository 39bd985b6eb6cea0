# First make this Secret in kite's namespace. Leave out ca.crt if a public CA has signed the provider's certificate.
#   kubectl create secret generic dns-provider --from-literal=url=https://dns.example.com \
#     --from-file=client-id --from-file=client-secret --from-file=callback-key --from-file=ca.crt
apiVersion: examples.kite.test/v1
kind: DNSRecord
metadata:
  name: shop
spec:
  name: shop.example.com
  type: A
  values: [192.0.2.1, 192.0.2.2, 192.0.2.3]
