base: merid-gs-head-only
summary: "The paper's split: three views in four adapt, and one in eight of the rest is held out"
scene: {adaptation: 0.77, hold_out: 32}
