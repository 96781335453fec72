//! The layers of the source code: which module may use which. `docs/architecture.md` explains them.
//!
//! [`rules`] has the rules, and is the place to change one.

mod examples;
mod rules;
mod source;

use std::{fs, path::Path};

use source::SourceTree;

fn our_source() -> SourceTree {
    SourceTree::read(&|path| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok())
}

#[test]
fn every_module_keeps_to_its_layer() {
    let violations = rules::violations(&our_source());
    assert!(violations.is_empty(), "the layers are broken:\n{}", violations.join("\n"));
}

/// A rule about a request that has been renamed would pass for ever.
#[test]
fn the_requests_that_only_the_client_may_make_still_exist() {
    let source = our_source();
    for request in rules::WORKFLOW_REQUESTS {
        assert!(source.defines(request), "{request} is gone; update WORKFLOW_REQUESTS");
    }
}
