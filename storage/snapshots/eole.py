"""Configs with which Eole, OpenNMT's successor, trains on a snapshot's line-aligned files."""

from pathlib import Path

_CONFIG = """\
# Run these in the snapshot's folder. They write only beside it, to {run}.
#   eole build_vocab --config {name} --n_sample -1
#   eole train --config {name}
# For a GPU, add `gpu_ranks: [0]` and `compute_dtype: bf16` under `training`.
save_data: {run}/data
src_vocab: {run}/vocabulary.txt
share_vocab: true
overwrite: true
seed: 1
src_words_min_frequency: 2
tgt_words_min_frequency: 2

data:
{data}
transforms: [onmt_tokenize, filtertoolong]
transforms_configs:
  onmt_tokenize:
    # Whole words. For subwords, add src_subword_type and src_subword_model, and the same for tgt.
    src_onmttok_kwargs: {{mode: conservative, joiner_annotate: true}}
    tgt_onmttok_kwargs: {{mode: conservative, joiner_annotate: true}}
  filtertoolong: {{src_seq_length: 200, tgt_seq_length: 200}}

model:
  architecture: transformer
  layers: 3
  heads: 4
  hidden_size: 256
  transformer_ff: 1024
  share_embeddings: true
  share_decoder_embeddings: true
  embeddings: {{word_vec_size: 256, position_encoding_type: SinusoidalInterleaved}}

training:
  model_path: {run}/model
  train_steps: 30000
  valid_steps: 1000
  save_checkpoint_steps: 1000
  keep_checkpoint: 5
  batch_type: tokens
  batch_size: 4096
  valid_batch_size: 2048
  bucket_size: 32768
  num_workers: 0
  normalization: tokens
  optim: adam
  adam_beta2: 0.98
  decay_method: noam
  learning_rate: 1.0
  warmup_steps: 2000
  param_init_method: xavier_uniform
  label_smoothing: 0.1
  dropout: [0.2]
"""


def write_configs(folder: Path, has_validation: bool) -> None:
    splits = {"corpus": "train"} | ({"valid": "validation"} if has_validation else {})
    for source, target in (("gn", "es"), ("es", "gn")):
        name = f"eole.{source}-{target}.yaml"
        data = "".join(
            f"  {role}:\n    path_src: aligned/{split}.{source}\n"
            f"    path_tgt: aligned/{split}.{target}\n"
            for role, split in splits.items()
        )
        config = _CONFIG.format(name=name, run=f"../eole-{source}-{target}", data=data)
        (folder / name).write_text(config, "utf-8", newline="\n")
