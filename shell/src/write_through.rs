//! Writing a committed call's changes out to the read-write host folders.

use wentle_runtime::{Stop, StopKind};
use wentle_vfs::{Overlay, OverlayError, StoreError, path};

use crate::Outcome;
use crate::setup::Setup;

/// Applies the overlays of the read-write mounts that the call changed.
///
/// If that is refused, the call's commit is undone and it is stopped.
pub(crate) fn write_through(setup: &Setup, outcome: &mut Outcome) -> Result<(), StoreError> {
    let Some(commit) = outcome.commit else { return Ok(()) };
    let mut overlays = setup.store.overlays()?;
    overlays.retain(|overlay| setup.mounts.is_written_through(overlay) && has_changed(outcome, overlay));
    let error = match Overlay::apply_all(&overlays) {
        Ok(_) => return Ok(()),
        Err(OverlayError::Store(error)) => return Err(error),
        Err(error) => error,
    };
    outcome.status = StopKind::Conflict.status();
    let is_refusal = matches!(error, OverlayError::Changed(_) | OverlayError::OwnFile(_));
    let reason = match error {
        // The model is told no path of the host, and none that is hidden from it.
        OverlayError::Host { error, .. } => error.to_string(),
        OverlayError::Changed(paths) => {
            let mut paths: Vec<_> =
                paths.iter().map(|path| setup.mounts.visible_part(path, &setup.tree.actor)).collect();
            paths.dedup();
            format!("{}; look again, then run the call again", OverlayError::Changed(paths))
        }
        error => error.to_string(),
    };
    match is_refusal.then(|| setup.store.undo(commit, &setup.tree.actor)) {
        Some(Ok(_)) => {
            outcome.stop = Some(Stop::new(StopKind::Conflict, reason));
            (outcome.commit, outcome.diff) = Default::default();
        }
        None | Some(Err(StoreError::Overlap { .. })) => outcome.add_notice(&format!(
            "not all of the changes reached the real folder ({reason}); the next call that writes there tries again"
        )),
        Some(Err(error)) => return Err(error),
    }
    Ok(())
}

fn has_changed(outcome: &Outcome, overlay: &Overlay) -> bool {
    let mut paths = outcome.changes().iter().flat_map(|change| [Some(change.path()), change.renamed_from()]).flatten();
    paths.any(|changed| path::is_within(changed, overlay.path()))
}
