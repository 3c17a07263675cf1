base: glfs
summary: "Fi-Gaussian's FiGS in place of GLFS's attention"
model: {block: {type: GSViTBlock, attention: FiGS}}
