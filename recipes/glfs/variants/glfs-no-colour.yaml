base: glfs-paper
summary: "Table VI: grey world in place of the colour angle"
losses:
  colour: {type: GreyWorld}
