base: fi-gaussian-paper
summary: "Table VI: the prior added directly, with no physics"
model:
  block: &srb {type: SRB, renormalisation: {type: FiGS}}
  bottleneck: [FiGS, *srb, FiGS]
