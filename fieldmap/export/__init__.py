"""Files made from a store for other programs and for people: `export.export` and `rollup.roll_up`."""
