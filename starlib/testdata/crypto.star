--- hmac gives the results of RFC 2202 and RFC 4231
QUESTION = "what do ya want for nothing?"
assert.eq(hash.hmac("Jefe", QUESTION), "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
assert.eq(hash.hmac(b"Jefe", bytes(QUESTION), "sha1"), "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79")
assert.eq(hash.hmac("Jefe", QUESTION, algorithm = "md5"), "750c783e6ab0b503eaa86e310a5db738")
assert.eq(hash.hmac("Jefe", QUESTION, "sha512")[:32], "164b7a7bfcf819e2e395fbe73b56e0a3")
assert.fails(lambda: hash.hmac("k", "d", "crc"), "algorithm")
assert.fails(lambda: hash.hmac(None, "d"), "key")

--- bcrypt
hashed = hash.bcrypt("pw", cost = 4)
assert.eq([hash.bcrypt_verify("pw", hashed), hash.bcrypt_verify("other", hashed)], [True, False])
assert.true(hash.bcrypt_verify("pw", "$2y$04$abcdefghijklmnopqrstuuyvPXIbu7xe6/CED2DzX8z6Si09MlzlW"))  # from crypt(3)
assert.eq(hash.bcrypt("pw")[:7], "$2a$10$")
assert.eq(hash.bcrypt("pw", cost = 4, reuse = hashed), hashed)
for password, cost, reuse in [("pw", 4, None), ("pw", 4, ""), ("pw", 4, "junk"), ("pw", 5, hashed), ("new", 4, hashed)]:
    made = hash.bcrypt(password, cost = cost, reuse = reuse)
    assert.true(made != hashed and made.startswith("$2a$0%d$" % cost) and hash.bcrypt_verify(password, made))

--- limits of bcrypt
longest = hash.bcrypt("x" * 72, cost = 4)
assert.fails(lambda: hash.bcrypt("é" * 37), "longer than the 72 bytes")
assert.fails(lambda: hash.bcrypt_verify("x" * 73, longest), "longer than the 72 bytes")
for cost in [3, 17]:
    assert.fails(lambda: hash.bcrypt("pw", cost = cost), "cost.*16")
assert.fails(lambda: hash.bcrypt_verify("pw", longest.replace("$04$", "$17$")), "the limit is 16")
for text in ["", "a password", "x" * 60]:
    assert.fails(lambda: hash.bcrypt_verify("pw", text), "hashed: not a bcrypt hash$")

--- a certificate's fields
ca_key, key = x509.key(), x509.key()
ca = x509.ca(ca_key, "Root", organization = ["Shop"])
pem = x509.sign(key, ca, ca_key, dns_names = ["a.test", "*.b.test"], ip_addresses = ["10.0.0.1", "::1"], uris = ["spiffe://shop/a"], common_name = "a", valid_for = "1h")
cert = x509.parse(pem)
assert.eq([cert.common_name, cert.subject, cert.issuer, cert.is_ca, x509.parse(ca).is_ca], ["a", "CN=a", "CN=Root,O=Shop", False, True])
assert.eq([cert.dns_names, cert.ip_addresses, cert.uris], [["a.test", "*.b.test"], ["10.0.0.1", "::1"], ["spiffe://shop/a"]])
assert.eq(cert.not_after - cert.not_before, time.duration("65m"))
assert.eq(cert.fingerprint, hash.sha256(base64.decode("".join(pem.splitlines()[1:-1]))))
assert.true(cert.serial != x509.parse(ca).serial)
assert.eq([cert.signed_by(ca), cert.signed_by(x509.ca(key, "Root", organization = ["Shop"])), cert.signed_by(x509.ca(ca_key, "Other"))], [True, False, False])
assert.eq([cert.matches(key), cert.matches(key + pem), cert.matches(ca_key), cert.matches(x509.key("ed25519"))], [True, True, False, False])
for saved in [bytes(pem), pem + ca, key + pem, "\ufeff" + pem.replace("\n", "\r\n"), "subject=a\n" + pem.strip()]:
    assert.eq(x509.parse(saved).serial, cert.serial)

--- what x509 refuses
ca_key, key = x509.key(), x509.key()
ca = x509.ca(ca_key, "Root", valid_for = "100d")
leaf = x509.sign(key, ca, ca_key, common_name = "me", usage = "client")
def refused(want, **changes):
    arguments = {"key": key, "ca": ca, "ca_key": ca_key, "dns_names": ["a"]} | changes
    assert.fails(lambda: x509.sign(**arguments), want)
    assert.true(key.splitlines()[2] not in x509.try_sign(**arguments).error)

refused("ca: found no certificate in PEM form", ca = key)
refused("key: found no private key in PEM form", key = base64.encode(key))
refused("key: the private key is damaged", key = leaf.replace("CERTIFICATE", "PRIVATE KEY"))
refused("ca: this certificate may not sign others", ca = leaf, ca_key = key)
refused("ca_key: not the key of ca", ca_key = key)
refused("ca: it ends at .*renew the CA", valid_for = "101d")
refused("valid_for", valid_for = "0s")
refused("common_name: longer than 64", common_name = "x" * 65)
refused("a server's certificate needs", dns_names = [], common_name = "a")
refused("a client's certificate needs", dns_names = [], usage = "client")
refused("ip_addresses: item 0", ip_addresses = ["a"])
refused("uris: item 0", uris = ["a/b"])
for name in ["", "a b", "a..b", "a.*", "10.0.0.1", "é.test", "https://a", key]:
    refused("dns_names: item 1", dns_names = ["a", name])
assert.fails(lambda: x509.ca(key, ""), "a CA needs a name")
assert.fails(lambda: x509.parse(""), "pem: found no certificate")
assert.fails(lambda: x509.parse("x" * (17 << 20)), "pem: larger than the limit of 16 MiB")
assert.fails(lambda: x509.key("rsa-512"), "algorithm")
