base: fi-gaussian-paper
summary: "Table V: concatenation in place of the adaptive gate"
model:
  block: &srb
    type: SRB
    renormalisation: {type: ScatteringRenormalisation, prior: &figs {type: UngatedFiGS}}
  bottleneck: [*figs, *srb, *figs]
