"""What people call their columns: in English, in other languages, and misleadingly."""

import numpy as np

# For each kind of column, English names and then names in other languages.
NAMES = {
    "log float": (
        "lr learning_rate weight_decay C eta reg_lambda l2 eps ent_coef shrinkage sigma0 wd",
        "Lernrate tasa_aprendizaje taux 学习率 скорость Strafterm 正則化 passo "
        "öğrenme_h\u0131z\u0131",
    ),
    "float": (
        "dropout subsample momentum mixup colsample tau label_smoothing p_flip jitter top_p nu",
        "Ausfallquote abandono inertie 丢弃率 импульс Anteil mezcla 모멘텀 udział",
    ),
    "integer": (
        "max_depth n_layers k min_samples_leaf heads degree patience n_neighbors hops beams",
        "Tiefe profundidad couches 层数 глубина Nachbarn vecinos 深さ warstwy",
    ),
    "log integer": (
        "hidden_size units n_estimators num_leaves width embedding_dim warmup rollout",
        "Breite neuronas arbres 宽度 деревья Bäume larghezza 木の数",
    ),
    "levels": (
        "batch_size bs gamma kernel_size filters beta2 window channels stride horizon",
        "Stapel lote taille_lot 批量 пакет Fenster ventana finestra 배치",
    ),
    "words": (
        "optimizer activation penalty backbone scheduler arch init pooling booster",
        "Verfahren optimizador méthode 优化器 метод Aufbau modelo 手法",
    ),
    "flag": (
        "use_bias batch_norm augment nesterov bootstrap amp pretrained",
        "vortrainiert aumento normaliser 预训练 аугментация mit_Bias",
    ),
    "objective": (
        "val_loss score accuracy rmse cost eval/f1 dice objective",
        "Fehler pérdida erreur 损失 ошибка Güte exactitud 精度",
    ),
    "quality": (
        "train_loss test_acc f1 auc dice psnr fid top1 kappa ssim val_mae recall brier cer ece",
        "Genauigkeit precisión rappel 准确率 точность Trefferquote sensibilidad 再現率 Verlust",
    ),
    "duration": (
        "runtime train_time duration fit_seconds latency_ms gpu_hours wall sec_per_epoch",
        "Dauer tiempo durée 耗时 время Laufzeit tempo 学習時間",
    ),
    "size": (
        "n_params flops model_mb peak_memory macs vram footprint",
        "Speicher memoria mémoire 参数量 память Modellgröße pesos",
    ),
    "stopped at": (
        "best_epoch stopped_epoch epochs_run n_iter_ best_iteration converged_after",
        "beste_Epoche época_final arrêt 最佳轮次 эпоха_останова",
    ),
    "unrelated": (
        "gpu_temp grad_norm cpu_load power_w io_wait queue_delay sparsity",
        "Temperatur carga charge 温度 нагрузка Auslastung consumo",
    ),
    "counter": ("trial id index run Unnamed:_0 attempt job_no", "Versuch ensayo essai 序号 номер"),
    "label": ("run_id name uuid slug checkpoint output_dir", "Kennung nombre dossier 名称 путь"),
    "clock": ("timestamp created started finished_at when", "Datum fecha début 时间 дата"),
    "machine": ("host worker node device", "Rechner máquina poste 机器 узел"),
    "phase": ("generation_method phase origin", "Abschnitt fase étape 阶段"),
    "best so far": ("best_so_far incumbent running_best", "Bestwert mejor record 当前最优"),
    "remark": ("notes comment remarks", "Bemerkung notas remarque 备注"),
    "state": ("status state outcome", "Zustand estado état 状态"),
    "seed": ("seed random_state fold rep rng", "Startwert semilla graine 种子 Wiederholung"),
    "constant": ("dataset user epochs version", "Datensatz usuario jeu 数据集"),
}
# Parameters that sound like results or bookkeeping, and results that sound like parameters.
MISLEADING = {
    "log float": "final_lr init_std noise_std loss_scale min_error",
    "float": "reward_discount iou_t val_split target_accuracy score_cutoff time_mask",
    "integer": "rank lora_rank eval_every best_of time_steps",
    "log integer": "budget max_time test_size memory",
    "levels": "precision group step n_best",
    "words": "loss metric name eval_mode",
    "flag": "test_time_aug return_best use_val",
    "quality": "error_rate alpha hit_ratio gamma_score",
    "duration": "step_rate batch_time epoch_length",
    "size": "model_size num_weights layer_bytes",
    "stopped at": "n_epochs num_trees steps",
    "unrelated": "temperature weight_norm drop_rate",
}
STYLES = {"English": 0.4, "other languages": 0.3, "misleading": 0.15, "meaningless": 0.15}


def column_names(kinds: list[str], style: str, rng: np.random.Generator) -> list[str]:
    """A different name for each column. In the misleading style, a third of them mislead."""
    if style == "meaningless":
        stem = rng.choice(["v", "col_", "c", "Var", "q"])
        return [f"{stem}{number}" for number in rng.permutation(len(kinds)) + 1]
    names = []
    for kind in kinds:
        pool = NAMES[kind][style == "other languages"]
        if style == "misleading" and kind in MISLEADING and rng.random() < 1 / 3:
            pool = MISLEADING[kind]
        name = str(rng.choice(pool.split()))
        while name.casefold() in map(str.casefold, names):
            name += "_b"
        names.append(name)
    return names
