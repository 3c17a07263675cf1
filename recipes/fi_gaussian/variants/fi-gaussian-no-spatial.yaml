base: fi-gaussian-paper
summary: "Table V: without the spatial branch"
model:
  block: &srb
    type: SRB
    renormalisation: {type: ScatteringRenormalisation, prior: &figs {type: FiGS, spatial: []}}
  bottleneck: [*figs, *srb, *figs]
