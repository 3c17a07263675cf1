base: merid-gs-head-only
summary: "Table 5: 30 references, and 800 steps for the head"
scene: {references: 30, head_steps: 800}
