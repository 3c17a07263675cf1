base: fi-gaussian-paper
summary: "Eq. 24 as printed, which never uses the atmospheric light"
model:
  block: &srb {type: SRB, renormalisation: {type: ScatteringRenormalisation, atmosphere: false}}
  bottleneck: [FiGS, *srb, FiGS]
