version: 1
kind: calibrated
judge: local
method: isotonic
rows: 12
points:
- [0.35, 0.5]
- [0.98, 0.9]
