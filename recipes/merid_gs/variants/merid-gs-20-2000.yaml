base: merid-gs-head-only
summary: "Table 5: 20 references, and 2000 steps for the head"
scene: {references: 20, head_steps: 2000}
