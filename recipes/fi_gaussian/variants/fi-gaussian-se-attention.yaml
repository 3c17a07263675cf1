base: fi-gaussian-paper
summary: "Table VI: squeeze-excitation in place of CBAM"
model:
  block: &srb {type: SRB, attention: {type: SqueezeExcitation}}
  bottleneck: [FiGS, *srb, FiGS]
