base: merid
summary: "Fi-Gaussian's SRB at the bottom of MERID"
model: {bottleneck: SRB}
