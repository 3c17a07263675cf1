base: fi-gaussian-paper
summary: "Table V: without frequency decoupling"
model:
  block: &srb
    type: SRB
    renormalisation: {type: ScatteringRenormalisation, prior: &figs {type: FiGS, bands: [all]}}
  bottleneck: [*figs, *srb, *figs]
