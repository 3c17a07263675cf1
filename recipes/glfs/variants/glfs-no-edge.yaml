base: glfs-paper
summary: "Table VI: plain gradients in place of luminance edges"
losses:
  edge: {type: Gradient, between: [[output, input]]}
  cycle_edge: {type: Gradient, between: [[input_cycle, input], [target_cycle, target]]}
