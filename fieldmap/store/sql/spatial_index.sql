-- GeoPackage's R-tree extension for one table. The triggers keep it true when another program edits the layer.
INSERT INTO gpkg_extensions
VALUES ('{table}', 'geom', 'gpkg_rtree_index', 'http://www.geopackage.org/spec130/#extension_rtree', 'write-only');

CREATE VIRTUAL TABLE "rtree_{table}_geom" USING rtree(id, minx, maxx, miny, maxy);

CREATE TRIGGER rtree_{table}_geom_insert AFTER INSERT ON {table}
WHEN {has_shape} BEGIN {index}; END;

CREATE TRIGGER rtree_{table}_geom_update1 AFTER UPDATE OF geom ON {table}
WHEN OLD.fid = NEW.fid AND {has_shape} BEGIN {index}; END;

CREATE TRIGGER rtree_{table}_geom_update2 AFTER UPDATE OF geom ON {table}
WHEN OLD.fid = NEW.fid AND NOT {has_shape} BEGIN {forget} = OLD.fid; END;

CREATE TRIGGER rtree_{table}_geom_update3 AFTER UPDATE ON {table}
WHEN OLD.fid != NEW.fid AND {has_shape} BEGIN {forget} = OLD.fid; {index}; END;

CREATE TRIGGER rtree_{table}_geom_update4 AFTER UPDATE ON {table}
WHEN OLD.fid != NEW.fid AND NOT {has_shape} BEGIN {forget} IN (OLD.fid, NEW.fid); END;

CREATE TRIGGER rtree_{table}_geom_delete AFTER DELETE ON {table}
WHEN OLD.geom NOT NULL BEGIN {forget} = OLD.fid; END;
