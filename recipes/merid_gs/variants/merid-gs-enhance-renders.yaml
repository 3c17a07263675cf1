base: merid-gs-head-only
summary: "The baseline of Tables 1 and 2: splat the dark photos, and enhance each render"
scene: {enhance: renders}
