base: merid-gs
summary: "Table 3, ours: the references fit the head and are not splatted, as in the paper"
scene: {splat_references: false}
