# What the pipeline trains, and what a model must show to become champion. See docs/platform/pipeline.md.
# Use no YAML aliases here: `dvc exp run -S` expands some, and loses a change that is made behind others.

snapshot:  # see docs/platform/snapshots.md
  train_records: 1000000  # the most for each task, for a worker with 16 GB
  held_out_records: 5000  # the most for each task, in dev and again in test
  train_half_life: 3  # years: a record that much older has half the chance. null draws evenly.
  held_out_half_life: 0.5  # so that dev and test look like next month's records
  heading_examples: 10  # the training records that each descriptor keeps, from any year
  indexing_weights: {human: 1, curated: 1, automated: 1}  # the chance of being drawn for MeSH, by who indexed
  new_descriptors: true  # learn the headings that NLM has introduced since the store's MeSH

pmcvec:
  dimensions: 100
  window: 5
  epochs: 5
  seed: 0

# Registered models to start from. With `may: mesh-transformer:c41d07be93a6`, build on outputs/earlier/may.
earlier: {}

# `settings` show a family's main defaults, and take any of those in docs/reference/settings.md.
# `builds_on` is the splits alone, a vectors file or a model folder.
# Of a neural family's `sizes`, `smoke` is for tests and downloads nothing, `sample` is the package's defaults on as
# many records as two cores can learn from, and `published` is for GPUs. See docs/platform/gpus.md.
# `size: auto` is `published` on GPUs and `sample` without. A family's `settings` override its size.
# With `by_default: false`, a family trains only when it is named.
families:
  keyphrase-ranker:
    builds_on: outputs/splits
    settings:
      trees: 150
      depth: 7
      learning_rate: 0.1
      shortlist: 40
      seed: 0
    gpus: 0
    launcher: null
  mesh-ranker:
    builds_on: outputs/splits
    settings:
      trees: 320
      depth: 7
      learning_rate: 0.1
      shortlist: 40
      linear_cost: 1.0
      seed: 0
    gpus: 0
    launcher: null
  namedkeys:
    builds_on: outputs/vectors/pmcvec.bin
    settings:
      preset: default
      similarity: true
      quality: true
      mesh_terms: true
      seed: 0
    gpus: 0
    launcher: null
  centrality-crf:
    builds_on: outputs/splits
    size: auto
    sizes:
      smoke:
        encoder: pmcvec
        hidden: 12
        batch_size: 8
        max_steps: 30
        learning_rate: 0.03
      sample:
        max_records: 100000
        encoder: sentence-transformers/all-MiniLM-L6-v2
        encoder_layers: 2
        centrality: append
        hidden: 64
        dropout: 0.25
        batch_size: 16
        max_steps: 1000
        learning_rate: 0.004
      published:
        encoder: michiyasunaga/BioLinkBERT-base
        encoder_layers: null
        tune_encoder: true
        hidden: 256
        epochs: 3
        max_steps: null
        check_steps: 1000
        dev_records: 2000
        learning_rate: 0.001
    settings:
      seed: 0
    gpus: 1
    launcher: null
  self-training:
    builds_on: outputs/splits
    size: auto
    sizes:
      smoke:
        encoder: pmcvec
        hidden: 12
        batch_size: 8
        max_steps: 30
        learning_rate: 0.03
        pool_records: 20
        passes: 2
        rounds: 1
        student_steps: 5
      sample:
        max_records: 100000
        encoder: sentence-transformers/all-MiniLM-L6-v2
        hidden: 64
        learning_rate: 0.004
        pool_records: 1000
        passes: 5
        rounds: 2
        student_steps: 150
      published:
        encoder: michiyasunaga/BioLinkBERT-base
        encoder_layers: null
        tune_encoder: true
        hidden: 256
        epochs: 3
        max_steps: null
        check_steps: 1000
        dev_records: 2000
        learning_rate: 0.001
        pool_records: 100000
        passes: 10
        rounds: 5
        student_steps: 10000
        student_learning_rate: 0.0003
    settings:
      seed: 0
    gpus: 1
    launcher: null
  mesh-seq2seq:
    builds_on: outputs/splits
    size: auto
    sizes:
      smoke:
        encoder: pmcvec
        width: 32
        hidden: 16
        batch_size: 16
        max_steps: 57
        learning_rate: 0.02
        dev_records: 30
        epochs: 3
        reinforce_steps: 5
      sample:
        max_records: 100000
        encoder: sentence-transformers/all-MiniLM-L6-v2
        preset: default
        width: 256
        hidden: 128
        epochs: 2
        batch_size: 64
        learning_rate: 0.003
        reinforce_steps: 100
      published:
        encoder: michiyasunaga/BioLinkBERT-base
        encoder_layers: 0  # its embeddings: the published network has its own BiLSTM
        preset: published
        width: 384
        hidden: 512
        epochs: 5
        batch_size: 32  # 128 on four GPUs
        learning_rate: 0.001
        dev_records: 2000
        reinforce_steps: 20000
        reinforce_learning_rate: 0.00001
    settings:
      seed: 0
    gpus: 1
    launcher: null
  mesh-transformer:
    builds_on: outputs/splits
    size: auto
    sizes:
      smoke:
        encoder: pmcvec
        width: 32
        hidden: 16
        batch_size: 16
        max_steps: 57
        learning_rate: 0.02
        dev_records: 30
      sample:
        max_records: 100000
        encoder: sentence-transformers/all-MiniLM-L6-v2
        encoder_layers: 1
        width: 256
        shortlist: 64
        epochs: 2
        batch_size: 64
        learning_rate: 0.003
      published:
        encoder: michiyasunaga/BioLinkBERT-base
        encoder_layers: null
        tune_encoder: true
        width: 768
        hidden: 256
        shortlist: 256
        batch_size: 32
        epochs: 3
        learning_rate: 0.0005
        dev_records: 2000
    settings:
      seed: 0
    gpus: 1
    launcher: null
  keyphrase-ensemble:
    by_default: false
    builds_on: outputs/models/centrality-crf
    settings:
      ranker: {}  # the settings of its own keyphrase-ranker
      seed: 0
    gpus: 1
    launcher: null
  mesh-ensemble:
    by_default: false
    builds_on: outputs/models/mesh-transformer
    settings:
      ranker: {}  # the settings of its own mesh-ranker
      seed: 0
    gpus: 1
    launcher: null

gate:
  keyphrases:
    minimum_score: 0.2  # F1@10 on test, for a first champion
    latency_ms: 100  # for one record
    device: null  # where the champion will serve, such as cuda; null is MEDKEYS_DEVICE, or else cpu
    large_slice: 200  # records
  mesh:
    minimum_score: 0.4  # micro-F1 on test, for a first champion
    latency_ms: 100
    device: null
    large_slice: 200
    indexing_methods: [human, curated, automated]  # whose headings count
