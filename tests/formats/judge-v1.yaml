version: 1
kind: local
phrases:
  - value: 0.55
    match: ["going by our [old] records"]
