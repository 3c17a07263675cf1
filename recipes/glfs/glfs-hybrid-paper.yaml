# zoo train glfs-hybrid-paper data.root=DIR --out runs/glfs-hybrid
base: glfs-paper
summary: The GLFS authors' hybrid, which adds paired terms to the unpaired objective
data: {type: PairedFolders}
losses:
  paired: {type: L1, weight: 10}
  paired_ssim: {type: SSIM, weight: 3}
  paired_perceptual: {type: Perceptual, weight: 1, network: vgg19.tv_in1k}
  paired_dark: {type: L1, weight: 5, between: [[darkened, input]]}
train: {keep: best}
