apiVersion: examples.kite.test/v1
kind: Database
metadata:
  name: orders
spec:
  schemaVersion: 1
  migration: create table orders (id bigint primary key)
