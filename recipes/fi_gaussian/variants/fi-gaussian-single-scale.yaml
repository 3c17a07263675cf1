base: fi-gaussian-paper
summary: "Table VI: a single-scale transmission estimator"
model:
  block: &srb {type: SRB, renormalisation: {type: ScatteringRenormalisation, dilations: [1]}}
  bottleneck: [FiGS, *srb, FiGS]
