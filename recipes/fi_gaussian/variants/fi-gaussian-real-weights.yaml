base: fi-gaussian-paper
summary: "Table V: without complex weights"
model:
  block: &srb
    type: SRB
    renormalisation: {type: ScatteringRenormalisation, prior: &figs {type: RealFiGS}}
  bottleneck: [*figs, *srb, *figs]
