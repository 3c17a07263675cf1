base: glfs-paper
summary: "Table IV: plain attention, with no Gaussians and no field"
model:
  tokenizer: []
  block: {attention: SelfAttention, refinement: []}
  field: []
  injection: []
losses: {smooth_illumination: null, smooth_opacity: null}
