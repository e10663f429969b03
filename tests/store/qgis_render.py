"""Run by the system's Python: draws layers with their default styles in QGIS, and prints what QGIS read.

Arguments: the GeoPackage, the picture to write, then the layers from the top down. The last sets the extent.
"""

import json
import sys

from qgis.core import QgsApplication, QgsMapRendererSequentialJob, QgsMapSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QSize

path, picture, *names = sys.argv[1:]
application = QgsApplication([], False)
application.initQgis()
layers = [QgsVectorLayer(f"{path}|layername={name}", name, "ogr") for name in names]
settings = QgsMapSettings()
settings.setLayers(layers)
settings.setDestinationCrs(layers[-1].crs())
settings.setOutputSize(QSize(1200, 700))
settings.setExtent(layers[-1].extent())
job = QgsMapRendererSequentialJob(settings)
job.start()
job.waitForFinished()
job.renderedImage().save(picture)
read = {
    layer.name(): {
        "legend": [item.label() for item in layer.renderer().legendSymbolItems()],
        "styles": layer.listStylesInDatabase()[0],
        "labelled": layer.labelsEnabled(),
    }
    for layer in layers
}
print(json.dumps({"layers": read, "extent": settings.visibleExtent().toRectF().getCoords()}))
del job, settings, layers
application.exitQgis()
