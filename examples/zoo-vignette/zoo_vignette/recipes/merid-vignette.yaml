# zoo train merid-vignette data.root=DIR --out runs/merid-vignette
base: merid
summary: MERID with a Prior for vignetting, trained with the Charbonnier loss
model: {bottleneck: Vignette}
losses:
  l1: {type: Charbonnier}
