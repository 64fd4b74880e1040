# From the root of the checkout: bucketline run --config crates/cli/examples/orders.yaml
sources: examples/orders.csv
destination: ${LAKE:-out}/shop
to: parquet
partition: "month={{.StartedAt.Format \"2006-01\"}}"
rejects: ${LAKE:-out}/rejects
max-rejects: 1%
