base: glfs-paper
summary: "Table VI: without smoothness"
losses: {smooth_output: null, smooth_illumination: null, smooth_opacity: null}
