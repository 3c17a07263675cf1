base: glfs-paper
summary: "Table VI: without exposure and spatial consistency"
losses: {exposure: null, dark_exposure: null, spatial: null}
