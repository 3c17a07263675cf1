base: fi-gaussian
summary: "GLFS's Gaussian attention, with its tokenizer, as Fi-Gaussian's bottleneck"
model:
  bottleneck: [GaussianTokenizer, {type: GSViTBlock, attention: GaussianBiasAttention, refinement: []}]
losses:
  smooth_opacity: {type: TotalVariation, weight: 0.05, of: opacity}
