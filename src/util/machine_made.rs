//! The endings of the names that programs give to what they write.

pub const MINIFIED_ENDINGS: &str = ".min.js .min.mjs .min.css .js.map .css.map";
pub const GENERATED_ENDINGS: &str = ".pb.go .pb.gw.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py \
    .g.dart .freezed.dart .Designer.cs .g.cs";
/// What `rolecall test --record` writes.
pub const RECORDING_ENDING: &str = ".recording.json";

pub fn endings() -> impl Iterator<Item = &'static str> {
    let lists = [MINIFIED_ENDINGS, GENERATED_ENDINGS, RECORDING_ENDING];
    lists.into_iter().flat_map(str::split_whitespace)
}
