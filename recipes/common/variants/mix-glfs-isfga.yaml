base: glfs
summary: "MERID's IS-FGA in place of GLFS's attention"
model:
  tokenizer: [MultiScaleGaussianTokenizer, RetinexState]
  block: {type: GSViTBlock, attention: ISFGA}
