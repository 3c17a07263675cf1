base: glfs-paper
summary: "Table IV: a ResNet generator of nine blocks"
model: {type: ResNetGenerator, width: 64, depth: 9}
losses: {smooth_illumination: null, smooth_opacity: null}
