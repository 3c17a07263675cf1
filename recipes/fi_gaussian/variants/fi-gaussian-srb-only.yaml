base: fi-gaussian-paper
summary: "Table IV: SRB, with a residual block in place of FiGS"
model:
  block: &srb {type: SRB, renormalisation: {type: ScatteringRenormalisation, prior: ResidualBlock}}
  bottleneck: [*srb]
