"""The fields of the messages in event files."""

from tbdesk.formats.messages import Enums, Schema

EVENTS: Schema = {
    "Event": {
        1: "double wall_time",
        2: "int64 step",
        3: "oneof:what string file_version",
        4: "oneof:what bytes graph_def",
        5: "oneof:what Summary summary",
        6: "oneof:what LogMessage log_message",
        7: "oneof:what SessionLog session_log",
        8: "oneof:what TaggedRunMetadata tagged_run_metadata",
        9: "oneof:what bytes meta_graph_def",
        10: "SourceMetadata source_metadata",
    },
    "Summary": {1: "repeated Summary.Value value"},
    "Summary.Value": {
        1: "string tag",
        7: "string node_name",
        9: "SummaryMetadata metadata",
        2: "oneof:value float simple_value",
        3: "oneof:value bytes obsolete_old_style_histogram",
        4: "oneof:value Summary.Image image",
        5: "oneof:value HistogramProto histo",
        6: "oneof:value Summary.Audio audio",
        8: "oneof:value TensorProto tensor",
    },
    "Summary.Image": {1: "int32 height", 2: "int32 width", 3: "int32 colorspace", 4: "bytes encoded_image_string"},
    "Summary.Audio": {
        1: "float sample_rate",
        2: "int64 num_channels",
        3: "int64 length_frames",
        4: "bytes encoded_audio_string",
        5: "string content_type",
    },
    "SummaryMetadata": {
        1: "SummaryMetadata.PluginData plugin_data",
        2: "string display_name",
        3: "string summary_description",
        4: "int32 data_class",
    },
    "SummaryMetadata.PluginData": {1: "string plugin_name", 2: "bytes content"},
    "HistogramProto": {
        1: "double min",
        2: "double max",
        3: "double num",
        4: "double sum",
        5: "double sum_squares",
        6: "repeated double bucket_limit",
        7: "repeated double bucket",
    },
    "SessionLog": {1: "SessionLog.SessionStatus status", 2: "string checkpoint_path", 3: "string msg"},
    "LogMessage": {1: "int32 level", 2: "string message"},
    "TaggedRunMetadata": {1: "string tag", 2: "bytes run_metadata"},
    "SourceMetadata": {1: "string writer"},
    "TensorProto": {
        1: "int32 dtype",
        2: "TensorShapeProto tensor_shape",
        3: "int32 version_number",
        4: "bytes tensor_content",
        5: "repeated float float_val",
        6: "repeated double double_val",
        7: "repeated int32 int_val",
        8: "repeated bytes string_val",
        9: "repeated float scomplex_val",
        10: "repeated int64 int64_val",
        11: "repeated bool bool_val",
        12: "repeated double dcomplex_val",
        13: "repeated int32 half_val",
        16: "repeated uint32 uint32_val",
        17: "repeated uint64 uint64_val",
    },
    "TensorShapeProto": {2: "repeated TensorShapeProto.Dim dim", 3: "bool unknown_rank"},
    "TensorShapeProto.Dim": {1: "int64 size", 2: "string name"},
}

EVENT_ENUMS: Enums = {"SessionLog.SessionStatus": {"STATUS_UNSPECIFIED": 0, "START": 1, "STOP": 2, "CHECKPOINT": 3}}

MINDSPORE: Schema = {
    "Event": {
        1: "double wall_time",
        2: "int64 step",
        3: "oneof:what bytes file_version",
        4: "oneof:what bytes graph_def",
        5: "oneof:what Summary summary",
        6: "oneof:what bytes explain",
    },
    "Summary": {1: "repeated Value value"},
    "Value": {
        1: "bytes tag",
        3: "oneof:value float simple_value",
        4: "oneof:value bytes image",
        8: "oneof:value Tensor tensor",
        9: "oneof:value bytes histo",
    },
    "Tensor": {
        1: "repeated int64 dims",
        2: "int32 data_type",
        3: "repeated float float_data",
        4: "repeated int32 int32_data",
        5: "repeated int64 int64_data",
        6: "repeated double double_data",
        7: "repeated uint64 uint64_data",
        8: "bytes raw_data",
    },
}

HPARAMS: Schema = {
    "PluginData": {
        2: "oneof:data Experiment experiment",
        3: "oneof:data SessionStart session_start_info",
        4: "oneof:data SessionEnd session_end_info",
    },
    "SessionStart": {1: "repeated Entry hparams", 5: "double start_time_secs"},
    "SessionEnd": {1: "int32 status", 2: "double end_time_secs"},
    "Experiment": {4: "repeated HParamInfo hparam_infos", 5: "repeated MetricInfo metric_infos"},
    "HParamInfo": {1: "string name", 4: "int32 type"},
    "MetricInfo": {1: "MetricName name"},
    "MetricName": {1: "string group", 2: "string tag"},
    "Entry": {1: "string key", 2: "Value value"},
    "Value": {
        1: "oneof:kind int32 null",
        2: "oneof:kind double number",
        3: "oneof:kind string text",
        4: "oneof:kind bool flag",
        5: "oneof:kind Struct struct",
        6: "oneof:kind List list",
    },
    "Struct": {1: "repeated Entry entries"},
    "List": {1: "repeated Value values"},
}

LAYOUT: Schema = {
    "Layout": {2: "repeated Category categories"},
    "Category": {1: "bytes title", 2: "repeated Chart charts"},
    "Chart": {1: "bytes title", 2: "Lines lines", 3: "Bands bands"},
    "Lines": {1: "repeated bytes patterns"},
    "Bands": {1: "repeated Band series"},
    "Band": {1: "bytes value", 2: "bytes lower", 3: "bytes upper"},
}
